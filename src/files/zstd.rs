use std::io::{self, BufRead, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// An empty last block, and room for a checksum.
const FRAME_END: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

/// Whether `bytes` start with a frame, or with one of the skippable frames that `pzstd` writes.
pub fn starts(bytes: &[u8]) -> bool {
    matches!(bytes, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

/// Reads any number of frames, where `ruzstd`'s own reader stops after one.
pub struct ZstdDecoder<R> {
    source: R,
    frame: FrameDecoder,
    /// Returned once all that came before it has been read.
    failure: Option<io::Error>,
}

impl<R: BufRead> ZstdDecoder<R> {
    pub fn new(source: R) -> Self {
        Self { source, frame: FrameDecoder::new(), failure: None }
    }

    fn decode_block(&mut self) -> io::Result<()> {
        if let Err(error) = self.frame.decode_blocks(&mut self.source, BlockDecodingStrategy::UptoBlocks(1)) {
            self.failure = Some(self.explain(&error));
            // The decoder holds back its window, megabytes of valid data, until the frame ends.
            self.frame.decode_blocks(&FRAME_END[..], BlockDecodingStrategy::All).map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// Says whether there is another frame.
    fn start_frame(&mut self) -> io::Result<bool> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        if self
            .frame
            .get_checksum_from_data()
            .is_some_and(|sum| Some(sum) != self.frame.get_calculated_checksum())
        {
            return Err(io::Error::other("the zstd data does not match its checksum"));
        }
        while !self.source.fill_buf()?.is_empty() {
            match self.frame.reset(&mut self.source) {
                Ok(()) => return Ok(true),
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => {
                    io::copy(&mut self.source.by_ref().take(length.into()), &mut io::sink())?;
                }
                Err(error) => return Err(self.explain(&error)),
            }
        }
        Ok(false)
    }

    fn explain(&mut self, error: &FrameDecoderError) -> io::Error {
        match (error, self.source.fill_buf()) {
            (FrameDecoderError::WindowSizeTooBig { max, .. }, _) => {
                let message = format!("the zstd window is over the limit of {} MiB", max >> 20);
                io::Error::new(io::ErrorKind::FileTooLarge, message)
            }
            (_, Ok([])) => io::ErrorKind::UnexpectedEof.into(),
            _ => io::Error::other("the zstd data is damaged"),
        }
    }
}

impl<R: BufRead> Read for ZstdDecoder<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.decode_block()?;
            } else if !self.start_frame()? {
                return Ok(0);
            }
        }
        self.frame.read(into)
    }
}
