from lvq.cli import main

main(prog_name="lvq")
