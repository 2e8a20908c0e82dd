//! Files that appear under their name only when they are complete.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tempfile::TempPath;

use crate::location::{connect, follow_links};
use crate::{Error, Location};

/// The process's temporary files. Dropping one removes it.
static UNFINISHED: Mutex<Vec<TempPath>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<TempPath>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every uncommitted [`OutputFile`] and ends the process. A commit that has begun is completed first.
pub fn discard_and_exit(status: i32) -> ! {
    let mut unfinished = unfinished();
    unfinished.clear();
    std::process::exit(status)
}

/// An unbuffered output. A regular file is written under a temporary name until it is committed, and dropping it
/// leaves nothing behind. Pipes, devices and connections are written directly.
#[derive(Debug)]
pub struct OutputFile {
    name: String,
    file: File,
    /// The temporary path and the final one.
    rename: Option<(PathBuf, PathBuf)>,
}

impl OutputFile {
    /// Opening a named pipe waits for its reader.
    pub fn create(location: &Location) -> Result<Self, Error> {
        let name = location.name("standard output");
        let opened = match location {
            Location::Standard => io::stdout().as_fd().try_clone_to_owned().map(|fd| (fd.into(), None)),
            Location::Tcp(address) => connect(address).map(|connection| (OwnedFd::from(connection).into(), None)),
            Location::Path(path) => open(path),
        };
        let (file, rename) = opened.map_err(|error| failure(&name, error))?;
        Ok(Self { name, file, rename })
    }

    /// Gives the files their names, once all are safely stored.
    pub fn commit(files: Vec<Self>) -> Result<(), Error> {
        for output in files.iter().filter(|output| output.rename.is_some()) {
            output.file.sync_data().map_err(|error| output.failure(error))?;
        }
        let _no_exit_in_between = unfinished();
        files.iter().try_for_each(|output| match &output.rename {
            Some((from, to)) => fs::rename(from, to).map_err(|error| output.failure(error)),
            None => Ok(()),
        })
    }

    /// Words an error from writing.
    pub fn failure(&self, error: io::Error) -> Error {
        failure(&self.name, error)
    }

    /// Whether a reader may be waiting for what is written.
    pub(super) fn is_direct(&self) -> bool {
        self.rename.is_none()
    }

    /// A second handle for writing.
    pub(super) fn handle(&self) -> io::Result<File> {
        self.file.try_clone()
    }

    /// Fails if the reader has gone, which a write would show only when there is next a row.
    pub(super) fn check_open(&self) -> Result<(), Error> {
        let mut watched = [PollFd::new(&self.file, PollFlags::empty())];
        let is_closed = poll(&mut watched, Some(&Timespec::default())).is_ok()
            && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP);
        if is_closed { Err(Error::Closed(self.name.clone())) } else { Ok(()) }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if let Some((temporary, _)) = &self.rename {
            unfinished().retain(|path| **path != **temporary);
        }
    }
}

fn failure(name: &str, error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => Error::Closed(name.to_owned()),
        _ => Error::Output(format!("cannot write {name}: {error}")),
    }
}

fn open(path: &Path) -> io::Result<(File, Option<(PathBuf, PathBuf)>)> {
    // This also refuses a directory, and a file that may not be written.
    let older = match File::options().append(true).open(path) {
        Ok(file) => Some(file),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let metadata = older.as_ref().map(File::metadata).transpose()?;
    let target = if metadata.as_ref().is_none_or(fs::Metadata::is_file) { follow_links(path)? } else { None };
    let Some(target) = target else { return Ok((older.ok_or(ErrorKind::NotFound)?, None)) };
    let mut unfinished = unfinished();
    let permissions = metadata.as_ref().map_or(Permissions::from_mode(0o666), fs::Metadata::permissions);
    let mut builder = tempfile::Builder::new();
    builder.prefix(".weir-").suffix(".part").permissions(permissions);
    // The library's error names the temporary file, which means nothing to the user.
    let created = builder.tempfile_in(target.parent().unwrap_or(&target)).map_err(|error| error.kind())?;
    let (file, temporary) = created.into_parts();
    if let Some(metadata) = metadata {
        file.set_permissions(metadata.permissions())?;
    }
    let rename = (temporary.to_path_buf(), target);
    unfinished.push(temporary);
    Ok((file, Some(rename)))
}
