"""Runs a command on a terminal and answers its prompts. Usage: terminal.py '[[PROMPT, KEYS], ...]' COMMAND..."""

import json
import os
import pty
import signal
import sys
import time


def main(script: list[tuple[str, str]], command: list[str]) -> None:
    child, terminal = pty.fork()
    if child == 0:
        os.execv(command[0], command)
    signal.alarm(60)
    for prompt, keys in script:
        screen = b""
        while prompt.encode() not in screen:
            screen += os.read(terminal, 4096)
        print(screen.decode(errors="replace"), end="")
        # The program switches the terminal's mode just after it prompts.
        time.sleep(0.2)
        os.write(terminal, keys.encode())
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), sys.argv[2:])
