/* The phrases that an explanation's windows add up to. */
#ifndef TEXTCNN_PHRASES_H
#define TEXTCNN_PHRASES_H

#include "internal.h"

typedef struct {
    textcnn_phrase *items;
    size_t count;
} Spans;

/* Takes windows, whose places count characters, and uses their list as its own. Writes the phrases
 * that add most; `phrases` comes with the room that it has. */
textcnn_status textcnn_strongest_phrases(textcnn_text text, Spans windows, Spans *phrases);

#endif
