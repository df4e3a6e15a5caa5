fn main() -> std::process::ExitCode {
    stowgate::run()
}
