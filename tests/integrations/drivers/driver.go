// Answers through the Go module:  driver MODEL TEXTS MODE.  languages.py has the protocol.
package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"sync"
	"time"

	textcnn "textcnn/go"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func readTexts(path string) (texts []string) {
	for rest := must(os.ReadFile(path)); len(rest) > 0; {
		end := 4 + binary.LittleEndian.Uint32(rest)
		texts, rest = append(texts, string(rest[4:end])), rest[end:]
	}
	return texts
}

func phrases(model *textcnn.Model, text string, against bool) [][]any {
	rows := [][]any{}
	for _, each := range must(model.Explain(text, textcnn.ExplainOptions{Count: 2, Against: against})) {
		rows = append(rows, []any{each.Start, each.End, each.Contribution})
	}
	return rows
}

func answers(model *textcnn.Model, texts []string) (rows []map[string]any) {
	if model.Task() == textcnn.Numeric {
		for _, value := range must(model.Predict(texts...)) {
			var number any = value
			if math.IsNaN(float64(value)) {
				number = nil
			}
			rows = append(rows, map[string]any{"scores": []any{number}})
		}
		return rows
	}
	positions := map[string]int{}
	for at, label := range model.Labels() {
		positions[label] = at
	}
	var best [][]textcnn.Scored
	var other sync.WaitGroup
	other.Add(1)
	go func() {
		defer other.Done()
		best = must(model.TopK(2, texts...))
	}()
	scores, predictions := must(model.PredictProba(texts...)), must(model.Classify(texts...))
	other.Wait()
	for at, prediction := range predictions {
		labels := []int{}
		for _, label := range prediction.Labels {
			labels = append(labels, positions[label])
		}
		top := []int{positions[best[at][0].Label], positions[best[at][1].Label]}
		rows = append(rows, map[string]any{
			"scores": scores[at], "labels": labels, "labels_score": prediction.Score,
			"top": top, "top_score": best[at][0].Score,
		})
	}
	return rows
}

// timeSecondHalf warms up on the first half.
func timeSecondHalf(model *textcnn.Model, texts []string) {
	var started time.Time
	for start := 0; start < len(texts); start += 1000 {
		if start == len(texts)/2 {
			started = time.Now()
		}
		must(model.PredictProba(texts[start : start+1000]...))
	}
	fmt.Println(time.Since(started).Seconds())
}

func main() {
	model, texts, mode := must(textcnn.Open(os.Args[1])), readTexts(os.Args[2]), os.Args[3]
	if mode == "time" {
		timeSecondHalf(model, texts)
		return
	}
	for at, row := range answers(model, texts) {
		if mode == "explain" {
			row["for"], row["against"] = phrases(model, texts[at], false), phrases(model, texts[at], true)
		}
		fmt.Println(string(must(json.Marshal(row))))
	}
	model.Close()
	model.Close()
	if _, err := model.Classify("a"); !errors.Is(err, textcnn.ErrClosed) {
		log.Fatal("a closed model answered")
	}
}
