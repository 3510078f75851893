from ctc.cli import main

main()
