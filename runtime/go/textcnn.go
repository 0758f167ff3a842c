// Package textcnn classifies texts with a .textcnn model. It needs cgo, and nothing installed.
//
//	model, err := textcnn.Open("tickets.textcnn")
//	if err != nil {
//		log.Fatal(err)
//	}
//	defer model.Close()
//	predictions, err := model.Classify("I was charged twice", "I cannot log in")
package textcnn

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
)

// Task is what a model predicts.
type Task int

// The tasks.
const (
	SingleLabel Task = iota
	MultiLabel
	Numeric
)

// The errors that a caller can tell apart, with errors.Is.
var (
	ErrClosed      = errors.New("textcnn: the model is closed")
	ErrTextTooLong = errors.New("textcnn: a text is over the limit of 16 MiB")
	ErrWrongTask   = errors.New("textcnn: a numeric model has only Predict, and other models lack it")
)

// A Model is safe for use by several goroutines at once.
type Model struct {
	task   Task
	labels []string
	mutex  sync.RWMutex // Close waits for the calls that are running
	native native
}

// A Prediction is the model's own decision about a text.
type Prediction struct {
	// Labels pass their thresholds, the best first. Only a multi-label model gives several.
	Labels []string
	// Score is that of the first label or, with none, the highest.
	Score float32
}

// A Scored is a label with its probability.
type Scored struct {
	Label string
	Score float32
}

// A Phrase is text[Start:End], and what it adds to a label's logit.
type Phrase struct {
	Start, End   int
	Contribution float64
}

// ExplainOptions choose the phrases. The zero value gives three that speak for the answer.
type ExplainOptions struct {
	Label   string
	Count   int
	Against bool
}

// Open reads a model file.
func Open(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	bytes, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	model, err := OpenBytes(bytes)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return model, nil
}

// OpenBytes opens a model file's contents, such as those of a go:embed. It does not keep them.
func OpenBytes(file []byte) (*Model, error) {
	opened, err := openNative(file)
	if err != nil {
		return nil, err
	}
	model := &Model{task: opened.task(), labels: opened.labels(), native: opened}
	runtime.SetFinalizer(model, (*Model).Close)
	return model, nil
}

// Close frees the model's memory. Closing it again does nothing.
func (m *Model) Close() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.native.close()
	m.native = native{}
	return nil
}

// Task tells what the model predicts.
func (m *Model) Task() Task { return m.task }

// Labels lists the labels, in the order of PredictProba's scores.
func (m *Model) Labels() []string { return append([]string(nil), m.labels...) }

// whileOpen makes a call, if the model's task fits it.
func (m *Model) whileOpen(fits bool, call func() error) error {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	if m.native == (native{}) {
		return ErrClosed
	}
	if !fits {
		return ErrWrongTask
	}
	return call()
}

// Classify gives each text the labels that pass the model's thresholds.
func (m *Model) Classify(texts ...string) ([]Prediction, error) {
	predictions, width := make([]Prediction, 0, len(texts)), 1
	if m.task == MultiLabel {
		width = len(m.labels)
	}
	take := func(labels []int32, scores []float32) {
		prediction := Prediction{Score: scores[0]}
		for at := 0; at < width && labels[at] != noLabel; at++ {
			prediction.Labels = append(prediction.Labels, m.labels[labels[at]])
		}
		predictions = append(predictions, prediction)
	}
	err := m.whileOpen(m.task != Numeric, func() error { return m.native.ask(passingLabels, texts, width, take) })
	return predictions, err
}

// TopK gives each text's best k labels, the best first, whatever the thresholds.
func (m *Model) TopK(k int, texts ...string) ([][]Scored, error) {
	if k < 1 {
		return nil, fmt.Errorf("textcnn: k must be 1 or more, not %d", k)
	}
	if k > len(m.labels) {
		k = len(m.labels)
	}
	rows := make([][]Scored, 0, len(texts))
	take := func(labels []int32, scores []float32) {
		row := make([]Scored, k)
		for at := range row {
			row[at] = Scored{m.labels[labels[at]], scores[at]}
		}
		rows = append(rows, row)
	}
	err := m.whileOpen(m.task != Numeric, func() error { return m.native.ask(bestLabels, texts, k, take) })
	return rows, err
}

// PredictProba gives each text's probability for each of Labels.
func (m *Model) PredictProba(texts ...string) ([][]float32, error) {
	rows := make([][]float32, 0, len(texts))
	take := func(_ []int32, scores []float32) { rows = append(rows, append([]float32(nil), scores...)) }
	err := m.whileOpen(m.task != Numeric, func() error { return m.native.ask(allScores, texts, len(m.labels), take) })
	return rows, err
}

// Predict gives a numeric model's number for each text.
func (m *Model) Predict(texts ...string) ([]float32, error) {
	values := make([]float32, 0, len(texts))
	take := func(_ []int32, scores []float32) { values = append(values, scores[0]) }
	err := m.whileOpen(m.task == Numeric, func() error { return m.native.ask(allScores, texts, 1, take) })
	return values, err
}

// Explain gives the phrases that weigh most, the strongest first. No two overlap.
func (m *Model) Explain(text string, options ExplainOptions) (phrases []Phrase, err error) {
	label, count := noLabel, options.Count
	for at, name := range m.labels {
		if name == options.Label {
			label = at
		}
	}
	if label == noLabel && options.Label != "" {
		return nil, fmt.Errorf("textcnn: the model has no label %q", options.Label)
	}
	if count < 1 {
		count = 3
	}
	if count > len(text) {
		count = len(text)
	}
	err = m.whileOpen(true, func() error {
		phrases, err = m.native.explain(text, label, options.Against, count)
		return err
	})
	return phrases, err
}
