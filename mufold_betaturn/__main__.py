from mufold_betaturn.cli import main

main()
