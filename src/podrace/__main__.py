from podrace.cli.main import main

main()
