//! Copying built bottom levels into no more memory than they use.

use wgpu::CommandEncoder;

use crate::{Blas, Context, Error, Path, format::RECORD_BYTES};

/// wgpu copies only between two buffers, so records go by way of a scratch buffer of at most this many.
const RECORDS_AT_ONCE: u32 = 1 << 18;

impl Context {
    /// Waits for all submitted work, then returns compacted copies of built bottom levels that have the flag
    /// `ALLOW_COMPACTION`. Put them in the top levels in place of the originals, whose memory is reused once they drop.
    ///
    /// The heap needs room for the copies beside the originals. A copy can be refitted but, as in wgpu, not built again.
    pub async fn compact(&self, blases: &[&Blas]) -> Result<Vec<Blas>, Error> {
        for blas in blases {
            blas.allocation().check_heap(&self.heap)?;
            blas.check_compactable()?;
        }
        if self.path == Path::Hardware {
            return self.compact_on_hardware(blases).await;
        }
        let headers = self.read_headers(&blases.iter().map(|blas| blas.allocation()).collect::<Vec<_>>()).await?;
        let now = self.tick();
        let mut copies = Vec::with_capacity(blases.len());
        for (blas, header) in blases.iter().zip(&headers) {
            copies.push(blas.compacted(self.heap.allocate(header.records)?, None, now));
        }
        self.gpu.submit(|encoder| {
            self.heap.grow(encoder)?;
            for ((blas, copy), header) in blases.iter().zip(&copies).zip(&headers) {
                let (from, to) = (blas.allocation().address(), copy.allocation().address());
                for done in (0..header.records).step_by(RECORDS_AT_ONCE as usize) {
                    self.copy_records(encoder, from + done, to + done, RECORDS_AT_ONCE.min(header.records - done))?;
                }
            }
            self.heap.written(encoder, copies.iter().map(Blas::allocation));
            Ok(copies)
        })
    }

    /// Links within a structure are relative, so its records can move as they are.
    fn copy_records(&self, encoder: &mut CommandEncoder, from: u32, to: u32, count: u32) -> Result<(), Error> {
        let scratch = self.gpu.scratch("the records being compacted", u64::from(count) * RECORD_BYTES)?;
        let (mut taken, mut given) = (0, 0);
        for (page, bytes) in self.heap.pieces(from..from + count) {
            encoder.copy_buffer_to_buffer(&page, bytes.start, &scratch, taken, bytes.end - bytes.start);
            taken += bytes.end - bytes.start;
        }
        for (page, bytes) in self.heap.pieces(to..to + count) {
            encoder.copy_buffer_to_buffer(&scratch, given, &page, bytes.start, bytes.end - bytes.start);
            given += bytes.end - bytes.start;
        }
        Ok(())
    }

    async fn compact_on_hardware(&self, blases: &[&Blas]) -> Result<Vec<Blas>, Error> {
        let hardware = || blases.iter().filter_map(|&blas| Some((blas, blas.hardware()?)));
        for (_, hardware) in hardware() {
            if !hardware.ready_for_compaction() {
                hardware.prepare_compaction_async(drop);
            }
        }
        self.gpu.submit(|_| ());
        self.gpu.finish().await?;
        if !hardware().all(|(_, hardware)| hardware.ready_for_compaction()) {
            return Err(Error::Unsubmitted("Blas"));
        }
        let now = self.tick();
        let copy = |(blas, hardware): (&Blas, _)| {
            blas.compacted(self.heap.allocate_nothing(), Some(self.gpu.queue().compact_blas(hardware)), now)
        };
        Ok(hardware().map(copy).collect())
    }
}
