package textcnn

/*
#cgo CFLAGS: -std=c11 -O3 -fvisibility=hidden
#cgo LDFLAGS: -lm
#include "../kernel/textcnn.h"

enum { MOST_TEXTS = 256 };
typedef enum { ALL_SCORES, BEST_LABELS, PASSING_LABELS } Question;

// Go may not hand over a list of its own pointers, so the texts come end to end.
static int ask(const textcnn_model *model, Question question, const char *bytes,
               const size_t *sizes, size_t count, size_t k, int32_t *labels, float *scores) {
    const char *texts[MOST_TEXTS];
    for (size_t at = 0; at < count; bytes += sizes[at++]) texts[at] = bytes;
    if (question == ALL_SCORES) return textcnn_predict_proba(model, texts, sizes, count, scores);
    if (question == BEST_LABELS) return textcnn_top_k(model, texts, sizes, count, k, labels, scores);
    return textcnn_classify(model, texts, sizes, count, k, labels, scores);
}
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	_ "textcnn" // the kernel's sources
)

const (
	maxFileBytes = C.TEXTCNN_MAX_FILE_BYTES
	noLabel      = C.TEXTCNN_NO_LABEL
	bytesAtOnce  = 1 << 18

	allScores     = C.ALL_SCORES
	bestLabels    = C.BEST_LABELS
	passingLabels = C.PASSING_LABELS
)

// native is the C library's model. It knows nothing of closing twice.
type native struct{ model *C.textcnn_model }

// first is never nil, even for an empty slice.
func first[T any](values []T) unsafe.Pointer {
	if len(values) == 0 {
		return unsafe.Pointer(new(T))
	}
	return unsafe.Pointer(&values[0])
}

func errorOf(status C.int) error {
	switch status {
	case C.TEXTCNN_OK:
		return nil
	case C.TEXTCNN_TEXT_TOO_LONG:
		return ErrTextTooLong
	case C.TEXTCNN_HAS_NO_LABELS:
		return ErrWrongTask
	}
	return errors.New("textcnn: " + C.GoString(C.textcnn_status_message(status)))
}

func openNative(file []byte) (native, error) {
	var reason [512]C.char
	model := C.textcnn_open_bytes(first(file), C.size_t(len(file)), &reason[0], C.size_t(len(reason)))
	if model == nil {
		return native{}, errors.New("textcnn: " + C.GoString(&reason[0]))
	}
	return native{model}, nil
}

func (n native) close() { C.textcnn_close(n.model) }

func (n native) task() Task { return Task(C.textcnn_model_task(n.model)) }

func (n native) labels() []string {
	labels := make([]string, C.textcnn_label_count(n.model))
	for at := range labels {
		var size C.size_t
		name := C.textcnn_label(n.model, C.int32_t(at), &size)
		labels[at] = C.GoStringN(name, C.int(size))
	}
	return labels
}

// ask passes the results of each text, in order, to take.
func (n native) ask(question C.Question, texts []string, width int, take func([]int32, []float32)) error {
	most := len(texts)
	if most > C.MOST_TEXTS {
		most = C.MOST_TEXTS
	}
	labels, scores := make([]int32, most*width), make([]float32, most*width)
	sizes, bytes := make([]C.size_t, 0, most), []byte(nil)
	for done := 0; done < len(texts); done += len(sizes) {
		sizes, bytes = sizes[:0], bytes[:0]
		for at := done; at < len(texts) && len(sizes) < most && len(bytes) < bytesAtOnce; at++ {
			if len(texts[at]) > C.TEXTCNN_MAX_TEXT_BYTES {
				return fmt.Errorf("%w, at position %d", ErrTextTooLong, at)
			}
			sizes, bytes = append(sizes, C.size_t(len(texts[at]))), append(bytes, texts[at]...)
		}
		status := C.ask(n.model, question, (*C.char)(first(bytes)), &sizes[0], C.size_t(len(sizes)),
			C.size_t(width), (*C.int32_t)(first(labels)), (*C.float)(first(scores)))
		if status != C.TEXTCNN_OK {
			return errorOf(status)
		}
		for row := range sizes {
			take(labels[row*width:][:width], scores[row*width:][:width])
		}
	}
	return nil
}

func (n native) explain(text string, label int, against bool, most int) ([]Phrase, error) {
	found := make([]C.textcnn_phrase, most)
	var count C.size_t
	status := C.textcnn_explain(n.model, (*C.char)(first([]byte(text))), C.size_t(len(text)),
		C.int32_t(label), C.bool(against), (*C.textcnn_phrase)(first(found)), C.size_t(most), &count)
	if status != C.TEXTCNN_OK {
		return nil, errorOf(status)
	}
	phrases := make([]Phrase, count)
	for at := range phrases {
		phrases[at] = Phrase{int(found[at].start), int(found[at].end), float64(found[at].contribution)}
	}
	return phrases, nil
}
