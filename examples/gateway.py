"""The smallest gateway. It starts the command in its arguments and passes each message on."""

import subprocess
import sys
import threading

upstream = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def forward(source, target):
    for message in source:
        target.write(message)
        target.flush()


answers = threading.Thread(target=forward, args=(upstream.stdout, sys.stdout.buffer))
answers.start()
forward(sys.stdin.buffer, upstream.stdin)
upstream.stdin.close()
answers.join()
sys.exit(upstream.wait())
