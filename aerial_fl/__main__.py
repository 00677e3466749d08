from aerial_fl.cli import main

main()
