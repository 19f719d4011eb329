// One thread builds linked lists and sends them down a bounded channel; the other derives
// new lists from them and keeps the most recent ones alive. Both threads allocate.
// Group: heap

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

public final class Main {
    static final int MESSAGES = 20000;
    static final int LIST_LENGTH = 500;
    static final int CHANNEL_CAPACITY = 64;
    static final int WINDOW = 1000;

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

    record Link(long value, Link next) {}

    // Stands for the closing of the channel.
    static final Link END = new Link(0, null);

    static Link randomList(Random random) {
        Link list = null;
        for (int i = 0; i < LIST_LENGTH; i++) {
            list = new Link(random.below(1000000), list);
        }
        return list;
    }

    // A new list of the halves of the even values, in reverse order.
    static Link halveEvens(Link list) {
        Link halves = null;
        for (Link link = list; link != null; link = link.next) {
            if (link.value % 2 == 0) {
                halves = new Link(link.value / 2, halves);
            }
        }
        return halves;
    }

    static long sum(Link list) {
        long total = 0;
        for (Link link = list; link != null; link = link.next) {
            total += link.value;
        }
        return total;
    }

    static void produce(BlockingQueue<Link> channel) {
        Random random = new Random(5);
        try {
            for (int i = 0; i < MESSAGES; i++) {
                channel.put(randomList(random));
            }
            channel.put(END);
        } catch (InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        BlockingQueue<Link> channel = new ArrayBlockingQueue<>(CHANNEL_CAPACITY);
        Thread producer = new Thread(() -> produce(channel));
        producer.start();

        Link[] window = new Link[WINDOW];
        int received = 0;
        long retired = 0;
        for (Link list = channel.take(); list != END; list = channel.take()) {
            int slot = received % WINDOW;
            retired += sum(window[slot]);
            window[slot] = halveEvens(list);
            received++;
        }
        producer.join();

        long kept = 0;
        for (Link list : window) {
            kept += sum(list);
        }
        System.out.println("received " + received + " retired " + retired + " kept " + kept);
    }
}
