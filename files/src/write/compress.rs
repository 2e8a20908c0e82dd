//! Compresses an output's bytes.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use flate2::write::GzEncoder;

use crate::format::Compression;

pub(super) enum Compressor {
    Gzip(GzEncoder<Vec<u8>>),
    Zstandard(zstd::Encoder<'static, Vec<u8>>),
}

impl Compressor {
    pub fn new(compression: Compression) -> io::Result<Self> {
        match compression {
            Compression::Gzip => Ok(Self::Gzip(GzEncoder::new(vec![], flate2::Compression::fast()))),
            Compression::Zstandard => {
                let mut encoder = zstd::Encoder::new(vec![], 1)?;
                encoder.include_checksum(true)?;
                Ok(Self::Zstandard(encoder))
            }
            Compression::Bzip2 | Compression::Xz | Compression::Zip => {
                Err(io::Error::other("Weir reads that compression but does not write it; use .gz or .zst"))
            }
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Gzip(encoder) => encoder.write_all(bytes),
            Self::Zstandard(encoder) => encoder.write_all(bytes),
        }
    }

    /// Lets a reader unpack all that was written.
    pub fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Gzip(encoder) => encoder.flush(),
            Self::Zstandard(encoder) => encoder.flush(),
        }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        match self {
            Self::Gzip(encoder) => encoder.try_finish(),
            Self::Zstandard(encoder) => encoder.do_finish(),
        }
    }

    /// The compressed bytes so far, for the caller to take.
    pub fn bytes(&mut self) -> &mut Vec<u8> {
        match self {
            Self::Gzip(encoder) => encoder.get_mut(),
            Self::Zstandard(encoder) => encoder.get_mut(),
        }
    }
}

/// A file that is compressed if its name ends so, and is complete once it is dropped.
pub struct CompressedFile {
    file: File,
    compressor: Option<Compressor>,
}

impl CompressedFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let compressor = Compression::of(path).map(Compressor::new).transpose()?;
        Ok(Self { file: File::create(path)?, compressor })
    }

    fn store(&mut self, step: impl FnOnce(&mut Compressor) -> io::Result<()>) -> io::Result<()> {
        let Some(compressor) = &mut self.compressor else { return Ok(()) };
        step(compressor)?;
        self.file.write_all(&std::mem::take(compressor.bytes()))
    }
}

impl Write for CompressedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.compressor.is_none() {
            return self.file.write(bytes);
        }
        self.store(|compressor| compressor.write(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.store(Compressor::flush)
    }
}

impl Drop for CompressedFile {
    fn drop(&mut self) {
        // A flush has reported any failure of all but the last few bytes.
        self.store(Compressor::finish).ok();
    }
}
