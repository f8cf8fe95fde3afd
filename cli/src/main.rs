fn main() -> std::process::ExitCode {
    spansieve_cli::main()
}
