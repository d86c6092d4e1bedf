from tallgrass._cli.main import main

main()
