package io.verbsim.runtime.call;

import java.util.LinkedHashSet;
import java.util.Set;

/** Gives out the {@linkplain CallTurn turns} of one host. A connection always gets one, so no client waits for another. */
final class Turns {
    private static final int IN_ALL = 48;
    private static final int PER_CONNECTION = 16;

    private int taken;

    /** The calls of one connection, in the order in which they came. */
    final class Line {
        private final Set<Turn> waiting = new LinkedHashSet<>();
        private int takenHere;
        private boolean advancing;

        void join(Turn turn) {
            waiting.add(turn);
            advance();
        }

        /** Ends a turn or the wait for it, unless that has been done. */
        void leave(Turn turn) {
            waiting.remove(turn);
            if (turn.begun) {
                turn.begun = false;
                takenHere--;
                taken--;
                advance();
            }
        }

        /** A call may end within its own beginning, and must not start the next from there. */
        private void advance() {
            if (advancing) {
                return;
            }
            advancing = true;
            try {
                while (!waiting.isEmpty() && (takenHere == 0 || (takenHere < PER_CONNECTION && taken < IN_ALL))) {
                    Turn next = waiting.iterator().next();
                    waiting.remove(next);
                    next.begun = true;
                    takenHere++;
                    taken++;
                    next.onBegin.run();
                }
            } finally {
                advancing = false;
            }
        }
    }

    static final class Turn {
        private final Runnable onBegin;
        private boolean begun;

        Turn(Runnable onBegin) {
            this.onBegin = onBegin;
        }
    }
}
