//! Reads on a thread of its own: decompression then runs beside parsing, and one program may feed several pipes in any
//! order.

use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

/// How many chunks the thread may be ahead.
const READ_AHEAD: usize = 64;
/// How long a read waits for a live source before it gives up for the moment.
pub(crate) const LIVE_TIMEOUT: Duration = Duration::from_millis(100);

/// An empty chunk is the end, so that a thread that dies is not taken for it.
type Chunk = io::Result<Vec<u8>>;

pub(super) struct Prefetch {
    chunks: Receiver<Chunk>,
    chunk: Cursor<Vec<u8>>,
    timeout: Duration,
    has_ended: bool,
}

impl Prefetch {
    /// Gives the bytes that `copy` writes.
    pub fn start(is_live: bool, copy: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static) -> Self {
        let (sender, chunks) = sync_channel(READ_AHEAD);
        std::thread::spawn(move || sender.send(copy(&mut ChunkWriter(&sender)).map(|()| vec![])).ok());
        let timeout = if is_live { LIVE_TIMEOUT } else { Duration::MAX };
        Self { chunks, chunk: Cursor::default(), timeout, has_ended: false }
    }
}

impl Read for Prefetch {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.has_ended && self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.chunk = Cursor::new(match self.chunks.recv_timeout(self.timeout) {
                Ok(chunk) => chunk?,
                Err(RecvTimeoutError::Timeout) => return Err(ErrorKind::WouldBlock.into()),
                Err(RecvTimeoutError::Disconnected) => return Err(io::Error::other("its thread has stopped")),
            });
            self.has_ended = self.chunk.get_ref().is_empty();
        }
        self.chunk.read(buffer)
    }
}

struct ChunkWriter<'a>(&'a SyncSender<Chunk>);

impl Write for ChunkWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !bytes.is_empty() {
            self.0.send(Ok(bytes.to_vec())).map_err(|_| ErrorKind::BrokenPipe)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
