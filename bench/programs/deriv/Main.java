// Differentiates expressions repeatedly; each derivative shares subtrees with its source.
// Group: heap

public final class Main {
    static final long ROUNDS = 35;
    static final int ORDER = 8;

    // Each kind of expression has its derivative, and a hash of it written out in full.
    interface Expr {
        Expr derive();

        long digest();
    }

    record Num(long value) implements Expr {
        public Expr derive() {
            return new Num(0);
        }

        public long digest() {
            return value;
        }
    }

    record Var() implements Expr {
        public Expr derive() {
            return new Num(1);
        }

        public long digest() {
            return 1;
        }
    }

    record Add(Expr f, Expr g) implements Expr {
        public Expr derive() {
            return add(f.derive(), g.derive());
        }

        public long digest() {
            return mix(f.digest(), g.digest());
        }
    }

    record Mul(Expr f, Expr g) implements Expr {
        public Expr derive() {
            return add(mul(f.derive(), g), mul(f, g.derive()));
        }

        public long digest() {
            return mix(mix(f.digest(), 2), g.digest());
        }
    }

    record Pow(Expr f, long n) implements Expr {
        public Expr derive() {
            return mul(mul(new Num(n), pow(f, n - 1)), f.derive());
        }

        public long digest() {
            return mix(f.digest(), n);
        }
    }

    record Exp(Expr f) implements Expr {
        public Expr derive() {
            return mul(this, f.derive());
        }

        public long digest() {
            return mix(f.digest(), 3);
        }
    }

    record Ln(Expr f) implements Expr {
        public Expr derive() {
            return mul(f.derive(), pow(f, -1));
        }

        public long digest() {
            return mix(f.digest(), 4);
        }
    }

    static boolean is(Expr expr, long value) {
        return expr instanceof Num num && num.value == value;
    }

    static Expr add(Expr left, Expr right) {
        if (left instanceof Num a && right instanceof Num b) {
            return new Num(a.value + b.value);
        } else if (is(left, 0)) {
            return right;
        }
        return is(right, 0) ? left : new Add(left, right);
    }

    static Expr mul(Expr left, Expr right) {
        if (left instanceof Num a && right instanceof Num b) {
            return new Num(a.value * b.value);
        } else if (is(left, 0) || is(right, 1)) {
            return left;
        }
        return is(right, 0) || is(left, 1) ? right : new Mul(left, right);
    }

    static Expr pow(Expr base, long exponent) {
        if (exponent == 0) {
            return new Num(1);
        }
        return exponent == 1 ? base : new Pow(base, exponent);
    }

    static long mix(long a, long b) {
        return (a ^ (a >>> 29)) * 1099511628211L + b;
    }

    // exp(x * ln(x + k)) * (x^2 + k)^3
    static Expr formula(long k) {
        Expr x = new Var();
        Expr growth = new Exp(mul(x, new Ln(add(x, new Num(k)))));
        return mul(growth, pow(add(pow(x, 2), new Num(k)), 3));
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (long round = 1; round <= ROUNDS; round++) {
            Expr expr = formula(round);
            for (int i = 0; i < ORDER; i++) {
                expr = expr.derive();
            }
            checksum = mix(checksum, expr.digest());
        }
        System.out.println("checksum " + Long.toUnsignedString(checksum));
    }
}
