[EXIT STATUS]
0 if all is fine, 1 if it ran and found a failure, 2 for bad usage or input, 3 if it could not run.

[ENVIRONMENT]
.TP
.B NIGHTJAR_DB
The database of nightjar. By default it is nightjar/nightjar.sqlite in the XDG data folder.
.TP
.B NIGHTJAR_RUNNER
The runner that nightjar starts, in place of the one installed with it.
.TP
.B NIGHTJAR_LAUNCHER
What starts several ranks, in place of mpirun on this machine.

[SEE ALSO]
.BR nightjar (1),
.BR nightjar\-runner (1).
Each command has a page of its own, such as
.BR nightjar\-import (1).
The manual is in share/doc/nightjar, under the installation's prefix.
