/* The algorithm, written once. Each file in sets/ compiles it with its own vectors. */
#include "../heap.h"
#include "keys.h"
#include "normalize.h"
#include "bpe.h"
#include "tokenize.h"
#include "product.h"
#include "fold.h"
#include "pool.h"
#include "activate.h"
#include "shortlist.h"
#include "score.h"

#define INSTRUCTION_SET(name) {name, next_block, fold, score, score_ids}
