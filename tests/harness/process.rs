//! Child processes that never outlive their owner.

use std::{
    fs::{self, File},
    io::Write,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering},
    },
};

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A command for `program`, which is installed first if the machine lacks it.
pub fn tool(program: &str) -> Command {
    static INSTALLING: Mutex<()> = Mutex::new(());
    let _one_at_a_time = INSTALLING.lock();
    let mut locate = Command::new(in_repository("scripts/with-tools.sh"));
    Command::new(
        run(locate.args([program, "--", "sh", "-c", "command -v \"$0\"", program]), "").success().trim(),
    )
}

/// The binary under test, cut off from the user's own cluster and settings.
pub fn stowgate() -> Command {
    let beside_examples = || std::env::current_exe().unwrap().parent().unwrap().with_file_name("stowgate");
    let mut command =
        Command::new(option_env!("CARGO_BIN_EXE_stowgate").map_or_else(beside_examples, PathBuf::from));
    command.env_clear().env("HOME", "/nonexistent");
    command
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Its standard output, provided that it succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }
}

pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Finished {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Finished { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// A port below the ephemeral range, where no outgoing connection can take it before it is used.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let candidates =
        std::iter::repeat_with(|| std::process::id() % 24 * 500 + TAKEN.fetch_add(1, Ordering::Relaxed));
    let mut ports = candidates.map(|offset| u16::try_from(20_000 + offset % 12_000).unwrap());
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

/// A server. A failing test prints the end of its log.
pub struct Daemon {
    command: Command,
    child: Child,
    log: PathBuf,
    lines_to_show: usize,
}

impl Daemon {
    pub fn start(mut command: Command, log: PathBuf, lines_to_show: usize) -> Self {
        let file = File::options().create(true).append(true).open(&log).unwrap();
        command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        Self { command, child, log, lines_to_show }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// `VmRSS` is what it holds now, and `VmHWM` the most that it ever held.
    pub fn memory_kib(&self, field: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        status
            .split_whitespace()
            .skip_while(|word| word.trim_end_matches(':') != field)
            .nth(1)
            .unwrap()
            .parse()
            .unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    pub fn signal(&self, name: &str) {
        run(Command::new("sh").args(["-c", &format!("kill -s {name} {}", self.pid())]), "").success();
    }

    pub fn kill(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }

    pub fn restart(&mut self) {
        self.kill();
        self.child = self.command.spawn().unwrap();
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let has_died = self.exit_status().is_some();
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> =
                log.lines().rev().take(self.lines_to_show.max(usize::from(has_died) * 10)).collect();
            lines.iter().rev().for_each(|line| eprintln!("{line}"));
        }
    }
}
