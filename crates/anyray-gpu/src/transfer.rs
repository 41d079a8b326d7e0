//! Waiting for the GPU and reading its results.

use std::ops::RangeBounds;

use futures_channel::oneshot;
use wgpu::BufferUsages;

use crate::{Error, Gpu};

impl Gpu {
    /// Waits for all submitted work.
    pub async fn finish(&self) -> Result<(), Error> {
        let (done, wait) = oneshot::channel();
        self.queue().on_submitted_work_done(move || _ = done.send(()));
        self.wait_for(wait).await
    }

    /// Waits for all submitted work, then returns the given bytes of `buffer`, which needs the `COPY_SRC` usage.
    pub async fn read<T: bytemuck::Pod>(
        &self,
        buffer: &wgpu::Buffer,
        bytes: impl RangeBounds<u64>,
    ) -> Result<Vec<T>, Error> {
        let source = buffer.slice(bytes);
        if source.size() == 0 {
            return self.check().map(|()| Vec::new());
        }
        let staging = self.create_buffer("readback", source.size(), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        self.submit(|encoder| encoder.copy_buffer_to_buffer(buffer, source.offset(), &staging, 0, source.size()));
        let (done, wait) = oneshot::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |result| _ = done.send(result));
        self.wait_for(wait).await?.map_err(Error::device)?;
        let view = staging.get_mapped_range(..).map_err(Error::device)?;
        Ok(bytemuck::pod_collect_to_vec(&view))
    }

    /// Blocks on native back ends. In a browser, polling does nothing and the callback comes from the event loop.
    async fn wait_for<T>(&self, callback: oneshot::Receiver<T>) -> Result<T, Error> {
        self.check()?;
        let polled = self.device().poll(wgpu::PollType::wait_indefinitely());
        self.check()?;
        polled.map_err(Error::device)?;
        callback.await.map_err(|_| Error::device("the device was lost"))
    }
}
