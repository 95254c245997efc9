### Files and the sandbox.

