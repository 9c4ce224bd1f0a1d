from hornet_pipeline.cli.main import main

main()
