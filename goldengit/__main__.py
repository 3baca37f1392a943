from goldengit.cli.main import main

main()
