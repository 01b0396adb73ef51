// Lets a long command finish in good order on Ctrl-C.
#pragma once

namespace lockstep {

// After this, SIGINT, SIGTERM and SIGHUP only make was_interrupted() true. A second one ends the process.
void catch_interrupts();
bool was_interrupted();
// The signal that did it, or 0.
int interrupting_signal();

}  // namespace lockstep
