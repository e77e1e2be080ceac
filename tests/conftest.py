import signal

import pytest

pytest.register_assert_rewrite("harness")

# A background job inherits these as ignored, and so would the programs that tests send them to.
for number in signal.SIGINT, signal.SIGHUP, signal.SIGQUIT:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)
