// Keeps a window of graphs full of cycles, splices new nodes into old ones, and walks them.
// Group: heap

public final class Main {
    static final int GRAPHS = 200;
    static final int NODES = 2000;
    static final int ROUNDS = 5000;
    static final int STEPS = 1000;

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

    static final class Node {
        final long value;
        Node next;
        Node jump;

        Node(long value, Node next, Node jump) {
            this.value = value;
            this.next = next;
            this.jump = jump;
        }
    }

    // A ring in which each node also points at a random other.
    static Node ring(Random random) {
        Node[] nodes = new Node[NODES];
        for (int i = 0; i < NODES; i++) {
            nodes[i] = new Node(random.below(1000), null, null);
        }
        for (int i = 0; i < NODES; i++) {
            nodes[i].next = nodes[(i + 1) % NODES];
            nodes[i].jump = nodes[random.below(NODES)];
        }
        return nodes[0];
    }

    // Walks at random, and puts a new node after every fourth one that it meets.
    static long wander(Node start, Random random) {
        Node at = start;
        long sum = 0;
        for (int step = 0; step < STEPS; step++) {
            sum += at.value;
            if (step % 4 == 0) {
                at.next = new Node(step, at.next, at);
            }
            at = random.below(4) == 0 ? at.jump : at.next;
        }
        return sum;
    }

    public static void main(String[] args) {
        Random random = new Random(6);
        Node[] graphs = new Node[GRAPHS];
        for (int i = 0; i < GRAPHS; i++) {
            graphs[i] = ring(random);
        }
        long sum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            graphs[round % GRAPHS] = ring(random);
            sum += wander(graphs[random.below(GRAPHS)], random);
        }
        System.out.println("sum " + sum);
    }
}
