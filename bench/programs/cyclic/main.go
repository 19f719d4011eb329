// Keeps a window of graphs full of cycles, splices new nodes into old ones, and walks them.
// Group: heap

package main

import "fmt"

const (
	graphCount = 200
	nodeCount  = 2000
	rounds     = 5000
	steps      = 1000
)

type random struct{ state uint64 }

func (r *random) below(bound uint64) uint64 {
	r.state = r.state*6364136223846793005 + 1
	return (r.state >> 33) % bound
}

type node struct {
	value      uint64
	next, jump *node
}

// A ring in which each node also points at a random other.
func ring(r *random) *node {
	nodes := make([]*node, 0, nodeCount)
	for range nodeCount {
		nodes = append(nodes, &node{value: r.below(1000)})
	}
	for i, n := range nodes {
		n.next = nodes[(i+1)%nodeCount]
		n.jump = nodes[r.below(nodeCount)]
	}
	return nodes[0]
}

// Walks at random, and puts a new node after every fourth one that it meets.
func wander(at *node, r *random) uint64 {
	var sum uint64
	for step := range uint64(steps) {
		sum += at.value
		if step%4 == 0 {
			at.next = &node{step, at.next, at}
		}
		if r.below(4) == 0 {
			at = at.jump
		} else {
			at = at.next
		}
	}
	return sum
}

func main() {
	r := &random{6}
	var graphs []*node
	for range graphCount {
		graphs = append(graphs, ring(r))
	}
	var sum uint64
	for round := range rounds {
		graphs[round%graphCount] = ring(r)
		sum += wander(graphs[r.below(graphCount)], r)
	}
	fmt.Println("sum", sum)
}
