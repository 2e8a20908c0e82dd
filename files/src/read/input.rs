//! Opens files, pipes and connections for reading.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use super::buffer::Buffer;
use super::decompress::{decompress, only_file_in_zip, unzip};
use super::prefetch::Prefetch;
use super::utf16::Utf8Reader;
use crate::format::{Compression, Format};
use crate::location::connect;
use crate::{Error, Location};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Liveness {
    Stored,
    Pipe,
    /// It may drop at any byte, so only a line end shows that a row is whole.
    Connection,
}

/// An input that has been found, and perhaps not yet opened.
#[derive(Clone)]
pub(crate) struct InputFile {
    pub location: Location,
    pub name: String,
    pub liveness: Liveness,
    pub size: u64,
    /// What its name says, or the name of the file inside a zip.
    pub format: Option<Format>,
    compression: Option<Compression>,
    /// Set once a feed's file has turned out to hold messages, and not packets.
    pub has_messages: OnceLock<()>,
}

impl InputFile {
    pub fn new(location: Location) -> Result<Self, Error> {
        let (format, compression) = (location.path().and_then(Format::of), location.path().and_then(Compression::of));
        let (name, has_messages) = (location.input_name(), OnceLock::new());
        let mut input =
            Self { location, name, liveness: Liveness::Connection, size: 0, format, compression, has_messages };
        let metadata = match &input.location {
            Location::Tcp(_) | Location::Udp(_) => return Ok(input),
            Location::Frame(_) => return Ok(Self { liveness: Liveness::Stored, ..input }),
            Location::Standard => input.open_file().and_then(|file| file.metadata()),
            Location::Path(path) => path.metadata(),
        };
        let metadata = metadata.map_err(|error| input.cannot_open(error))?;
        if metadata.is_dir() {
            let (name, help) = (input.name, "a glob such as *.csv reads many");
            return Err(Error::Input(format!("{name} must be a file, not a directory; {help}")));
        }
        input.liveness = if metadata.is_file() { Liveness::Stored } else { Liveness::Pipe };
        input.size = metadata.len();
        if compression == Some(Compression::Zip) {
            if input.liveness != Liveness::Stored {
                return Err(input.cannot_open(io::Error::other("a zip must be a file, not a pipe")));
            }
            let inner = input.open_file().and_then(only_file_in_zip).map_err(|error| input.cannot_open(error))?;
            input.format = Format::of(Path::new(&inner)).or(format);
        }
        Ok(input)
    }

    /// Opens it as text, and never waits. `progress` counts the bytes read, before they are decompressed.
    pub fn open(&self, progress: &Arc<AtomicU64>) -> Result<Buffer, Error> {
        let bytes = self.open_bytes(progress, self.liveness != Liveness::Stored)?;
        Ok(Buffer::new(self.name.clone(), self.liveness, Utf8Reader::new(bytes)))
    }

    /// Likewise as bytes. If it `times_out`, a read that would wait long fails with `WouldBlock`.
    pub fn open_bytes(&self, progress: &Arc<AtomicU64>, times_out: bool) -> Result<Box<dyn Read + Send>, Error> {
        let progress = Arc::clone(progress);
        Ok(if self.is_plain_file() {
            Box::new(Counted { inner: self.open_file().map_err(|error| self.cannot_open(error))?, progress })
        } else {
            let input = self.clone();
            Box::new(Prefetch::start(times_out, move |sink| input.copy_to(sink, progress)))
        })
    }

    /// Opens it for a format with an index at its end. What cannot seek is first copied to a temporary file.
    pub fn open_seekable(&self) -> Result<File, Error> {
        let copy = || tempfile::tempfile().and_then(|mut file| self.copy_to(&mut file, Arc::default()).map(|()| file));
        let file = if self.is_plain_file() && self.location.path().is_some() { self.open_file() } else { copy() };
        file.map_err(|error| self.cannot_open(error))
    }

    fn is_plain_file(&self) -> bool {
        self.liveness == Liveness::Stored && self.compression.is_none()
    }

    /// Copies its decompressed bytes as they come. A failure to open it has the kind `NotConnected`.
    fn copy_to(&self, sink: &mut dyn Write, progress: Arc<AtomicU64>) -> io::Result<()> {
        let file = self.open_file().map_err(|error| io::Error::new(ErrorKind::NotConnected, error))?;
        let source = Counted { inner: file, progress };
        match self.compression {
            Some(Compression::Zip) => unzip(source, sink),
            compression => decompress(compression, source, sink),
        }
    }

    fn open_file(&self) -> io::Result<File> {
        Ok(match &self.location {
            Location::Standard => io::stdin().as_fd().try_clone_to_owned()?.into(),
            Location::Tcp(address) => std::os::fd::OwnedFd::from(connect(address)?).into(),
            Location::Udp(_) => return Err(io::Error::other("only a stream with 'format' = 'binary' can read UDP")),
            Location::Frame(_) => return Err(io::Error::other("a frame has rows, and no bytes to decode")),
            Location::Path(path) => File::open(path)?,
        })
    }

    pub fn cannot_open(&self, error: io::Error) -> Error {
        Error::Input(format!("cannot open {}: {error}", self.name))
    }
}

struct Counted {
    inner: File,
    progress: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.progress.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

impl Seek for Counted {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.inner.seek(position)
    }
}
