// Keeps a forest of 1 GiB alive while it replaces trees at random and builds passing ones.
// The arguments, both in MiB, are the forest's size and how much of it to replace.
// Group: heap

public final class Main {
    // A tree of this depth has 2047 nodes of 32 bytes in the other languages.
    static final long DEPTH = 10;
    static final int TREES_PER_MIB = 16;
    static final long PASSING_TREES = 3;

    static final class Random {
        long state;

        Random(long state) {
            this.state = state;
        }

        int below(int bound) {
            state = state * 6364136223846793005L + 1;
            return (int) (state >>> 33) % bound;
        }
    }

    record Node(Node left, Node right, long key, long depth) {}

    static Node tree(long key, long depth) {
        Node left = depth == 0 ? null : tree(key * 2, depth - 1);
        Node right = depth == 0 ? null : tree(key * 2 + 1, depth - 1);
        return new Node(left, right, key, depth);
    }

    // The sum along one path, which the bits of `turns` choose.
    static long descend(Node root, long turns) {
        long sum = 0;
        for (Node at = root; at != null; at = (turns >> at.depth & 1) == 0 ? at.left : at.right) {
            sum += at.key;
        }
        return sum;
    }

    static int argument(String[] args, int index) {
        return (index < args.length ? Integer.parseInt(args[index]) : 1024) * TREES_PER_MIB;
    }

    public static void main(String[] args) {
        int trees = argument(args, 0);
        int rounds = argument(args, 1);
        Random random = new Random(7);
        Node[] forest = new Node[trees];
        for (int key = 0; key < trees; key++) {
            forest[key] = tree(key, DEPTH);
        }
        long sum = 0;
        for (long round = 0; round < rounds; round++) {
            int chosen = random.below(trees);
            sum += descend(forest[chosen], round);
            forest[chosen] = tree(round, DEPTH);
            for (long key = 0; key < PASSING_TREES; key++) {
                sum += descend(tree(key, DEPTH), round);
            }
        }
        System.out.println("sum " + sum);
    }
}
