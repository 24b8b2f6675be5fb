/* How a command ends on a signal. */
#pragma once

/* From now on INT, TERM, HUP and a closed pipe end the process silently, with status 128 + the
 * signal, once its children have gone. Under nohup, HUP stays ignored. */
void signals_end_cleanly(void);
