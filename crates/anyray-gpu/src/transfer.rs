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
        self.wait_for(None, wait).await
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
        self.mapped(&staging, bytemuck::pod_collect_to_vec).await
    }

    /// Waits for all submitted work, then returns every layer of a mip level, with no padding between rows. The texture
    /// needs the `COPY_SRC` usage and a colour format that is not compressed.
    pub async fn read_texture(&self, texture: &wgpu::Texture, mip_level: u32) -> Result<Vec<u8>, Error> {
        let size = texture.size().mip_level_size(mip_level, texture.dimension());
        let row_bytes = size.width * texel_bytes(texture);
        let pitch = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let needed = u64::from(pitch) * u64::from(size.height) * u64::from(size.depth_or_array_layers);
        let limit = self.device().limits().max_buffer_size;
        if needed > limit {
            return Err(Error::TooLarge { what: "reading a texture", needed, limit });
        }
        let staging = self.create_buffer("readback", needed, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let level = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
        let target = wgpu::TexelCopyBufferInfo { buffer: &staging, layout: rows(pitch, size) };
        self.submit(|encoder| encoder.copy_texture_to_buffer(level, target, size));
        let unpad = |bytes: &[u8]| {
            bytes.chunks(pitch as usize).map(|row| &row[..row_bytes as usize]).collect::<Vec<_>>().concat()
        };
        self.mapped(&staging, unpad).await
    }

    /// Fills every layer of a mip level from bytes laid out as [`Self::read_texture`] gives them.
    pub fn write_texture(&self, texture: &wgpu::Texture, mip_level: u32, bytes: &[u8]) {
        let size = texture.size().mip_level_size(mip_level, texture.dimension());
        let level = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
        self.queue().write_texture(level, bytes, rows(size.width * texel_bytes(texture), size), size);
    }

    async fn mapped<T>(&self, staging: &wgpu::Buffer, take: impl FnOnce(&[u8]) -> T) -> Result<T, Error> {
        let (done, wait) = oneshot::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |result| _ = done.send(result));
        self.wait_for(None, wait).await?.map_err(Error::device)?;
        let view = staging.get_mapped_range(..).map_err(Error::device)?;
        Ok(take(&view))
    }

    /// Blocks on native back ends, for a submission or else for all. In a browser, polling does nothing and the callback
    /// comes from the event loop.
    pub(crate) async fn wait_for<T>(
        &self,
        submission_index: Option<wgpu::SubmissionIndex>,
        callback: oneshot::Receiver<T>,
    ) -> Result<T, Error> {
        self.check()?;
        let polled = self.device().poll(wgpu::PollType::Wait { submission_index, timeout: None });
        self.check()?;
        polled.map_err(Error::device)?;
        callback.await.map_err(|_| Error::device("the device was lost"))
    }
}

fn texel_bytes(texture: &wgpu::Texture) -> u32 {
    texture.format().block_copy_size(None).unwrap_or(1)
}

fn rows(pitch: u32, size: wgpu::Extent3d) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(pitch), rows_per_image: Some(size.height) }
}
