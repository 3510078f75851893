import sys

from ctc.cli import main

main(["evaluate", *sys.argv[1:]])
