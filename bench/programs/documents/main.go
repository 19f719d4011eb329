// Edits trees of strings and vectors by copying a path, and keeps the newest version of each.
// Group: heap

package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	documentCount = 500
	edits         = 600000
	documentDepth = 4
)

type random struct{ state uint64 }

func (r *random) below(bound int) int {
	r.state = r.state*6364136223846793005 + 1
	return int((r.state >> 33) % uint64(bound))
}

type section struct {
	title string
	parts []*section
}

var words = [...]string{"intro", "method", "results", "appendix"}

func title(r *random) string {
	var title strings.Builder
	title.Grow(24)
	for range 3 {
		title.WriteString(words[r.below(4)])
	}
	return title.String()
}

func newSection(depth int, r *random) *section {
	count := 0
	if depth > 0 {
		count = 2 + r.below(4)
	}
	parts := make([]*section, 0, count)
	for range count {
		parts = append(parts, newSection(depth-1, r))
	}
	return &section{title(r), parts}
}

// A copy of `old` in which one of the lowest sections is new.
func edit(old *section, depth int, r *random) *section {
	if depth == 1 {
		return newSection(depth, r)
	}
	parts := slices.Clone(old.parts)
	chosen := r.below(len(parts))
	parts[chosen] = edit(parts[chosen], depth-1, r)
	return &section{title(r), parts}
}

func length(s *section) int {
	total := len(s.title)
	for _, part := range s.parts {
		total += length(part)
	}
	return total
}

func main() {
	r := &random{8}
	var documents []*section
	for range documentCount {
		documents = append(documents, newSection(documentDepth, r))
	}
	for range edits {
		chosen := r.below(documentCount)
		documents[chosen] = edit(documents[chosen], documentDepth, r)
	}
	total := 0
	for _, document := range documents {
		total += length(document)
	}
	fmt.Println("length", total)
}
