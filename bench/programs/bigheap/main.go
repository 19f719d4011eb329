// Keeps a forest of 1 GiB alive while it replaces trees at random and builds passing ones.
// The arguments, both in MiB, are the forest's size and how much of it to replace.
// Group: heap

package main

import (
	"fmt"
	"os"
	"strconv"
)

const (
	// A tree of this depth has 2047 nodes of 32 bytes.
	treeDepth    = 10
	treesPerMiB  = 16
	passingTrees = 3
)

type random struct{ state uint64 }

func (r *random) below(bound uint64) uint64 {
	r.state = r.state*6364136223846793005 + 1
	return (r.state >> 33) % bound
}

type node struct {
	left, right *node
	key, depth  uint64
}

func tree(key, depth uint64) *node {
	var left, right *node
	if depth > 0 {
		left, right = tree(key*2, depth-1), tree(key*2+1, depth-1)
	}
	return &node{left, right, key, depth}
}

// The sum along one path, which the bits of `turns` choose.
func descend(at *node, turns uint64) uint64 {
	var sum uint64
	for at != nil {
		sum += at.key
		if turns>>at.depth&1 == 0 {
			at = at.left
		} else {
			at = at.right
		}
	}
	return sum
}

func argument(index int) uint64 {
	if index >= len(os.Args) {
		return 1024 * treesPerMiB
	}
	mib, err := strconv.ParseUint(os.Args[index], 10, 64)
	if err != nil {
		panic(err)
	}
	return mib * treesPerMiB
}

func main() {
	trees, rounds := argument(1), argument(2)
	r := &random{7}
	var forest []*node
	for key := range trees {
		forest = append(forest, tree(key, treeDepth))
	}
	var sum uint64
	for round := range rounds {
		chosen := r.below(trees)
		sum += descend(forest[chosen], round)
		forest[chosen] = tree(round, treeDepth)
		for key := range uint64(passingTrees) {
			sum += descend(tree(key, treeDepth), round)
		}
	}
	fmt.Println("sum", sum)
}
