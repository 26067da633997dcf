from termkeep.cli.main import main

main()
