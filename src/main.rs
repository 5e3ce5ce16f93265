fn main() -> std::process::ExitCode {
    wavecheck::main()
}
