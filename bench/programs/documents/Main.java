// Edits trees of strings and vectors by copying a path, and keeps the newest version of each.
// Group: heap

public final class Main {
    static final int DOCUMENTS = 500;
    static final int EDITS = 600000;
    static final int DEPTH = 4;
    static final String[] WORDS = {"intro", "method", "results", "appendix"};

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

    record Section(String title, Section[] parts) {}

    static String title(Random random) {
        StringBuilder title = new StringBuilder(24);
        for (int i = 0; i < 3; i++) {
            title.append(WORDS[random.below(4)]);
        }
        return title.toString();
    }

    static Section section(int depth, Random random) {
        Section[] parts = new Section[depth == 0 ? 0 : 2 + random.below(4)];
        for (int i = 0; i < parts.length; i++) {
            parts[i] = section(depth - 1, random);
        }
        return new Section(title(random), parts);
    }

    // A copy of `old` in which one of the lowest sections is new.
    static Section edit(Section old, int depth, Random random) {
        if (depth == 1) {
            return section(depth, random);
        }
        Section[] parts = old.parts.clone();
        int chosen = random.below(parts.length);
        parts[chosen] = edit(parts[chosen], depth - 1, random);
        return new Section(title(random), parts);
    }

    static long length(Section section) {
        long total = section.title.length();
        for (Section part : section.parts) {
            total += length(part);
        }
        return total;
    }

    public static void main(String[] args) {
        Random random = new Random(8);
        Section[] documents = new Section[DOCUMENTS];
        for (int i = 0; i < DOCUMENTS; i++) {
            documents[i] = section(DEPTH, random);
        }
        for (int i = 0; i < EDITS; i++) {
            int chosen = random.below(DOCUMENTS);
            documents[chosen] = edit(documents[chosen], DEPTH, random);
        }
        long total = 0;
        for (Section document : documents) {
            total += length(document);
        }
        System.out.println("length " + total);
    }
}
