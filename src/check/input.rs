//! From paths to text.

use std::{
    collections::HashSet,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::report::InputError;

pub const STDIN: &str = "-";
const LARGEST_MIB: u64 = 512;
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub struct File {
    pub path: PathBuf,
    /// In UTF-8, with no byte order mark, and every line ended by a line feed alone.
    pub text: String,
}

#[derive(Default)]
pub struct Input {
    pub files: Vec<File>,
    pub errors: Vec<InputError>,
    /// A file that is named twice is read once, and a cycle of links ends.
    seen: HashSet<PathBuf>,
}

impl Input {
    pub fn read(paths: &[PathBuf]) -> Self {
        let mut input = Self::default();
        paths.iter().for_each(|path| input.visit(path));
        input
    }

    fn visit(&mut self, path: &Path) {
        let read = if path == Path::new(STDIN) {
            self.read_file(path, io::stdin())
        } else if !self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
            Ok(())
        } else if path.is_dir() {
            self.read_folder(path)
        } else {
            fs::File::open(path).and_then(|file| self.read_file(path, file))
        };
        if let Err(error) = read {
            self.errors.push(InputError::about(path, None, format!("cannot be read: {error}")));
        }
    }

    fn read_folder(&mut self, folder: &Path) -> io::Result<()> {
        let mut paths =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        paths.iter().filter(|path| is_wanted(path)).for_each(|path| self.visit(path));
        Ok(())
    }

    fn read_file(&mut self, path: &Path, file: impl Read) -> io::Result<()> {
        let (mut bytes, mut file) = (Vec::new(), file.take((LARGEST_MIB << 20) + 1));
        file.read_to_end(&mut bytes)?;
        if file.limit() == 0 {
            return Err(io::Error::other(format!("it is larger than {LARGEST_MIB} MiB; split it")));
        }
        self.files.push(File { path: path.to_owned(), text: decode(bytes) });
        Ok(())
    }
}

/// In a folder, a pipe or a device is left alone. A dangling link is tried, and so reported, as is
/// what may be a folder that we cannot enter.
fn is_wanted(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_manifest = path
        .extension()
        .is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)));
    !is_hidden
        && match path.metadata() {
            Ok(meta) => meta.is_dir() || (is_manifest && meta.is_file()),
            Err(error) => is_manifest || error.kind() == io::ErrorKind::PermissionDenied,
        }
}

/// As kubectl does: UTF-16 by its byte order mark, else UTF-8, and what is neither is replaced.
fn decode(bytes: Vec<u8>) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => String::from_utf8(bytes)
            .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned()),
    };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}
