//! Casting rays in host memory at a scene, in chunks that fit any device.

use wgpu::{Buffer, BufferSlice};

use crate::{Cast, Error, Hit, HitIds, Outputs, Query, Ray, Scene, cast::RAYS_PER_DISPATCH};

/// Hits as parallel arrays, a row each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hits {
    /// Where each one is.
    pub hits: Vec<Hit>,
    /// What each one belongs to.
    pub ids: Vec<HitIds>,
    /// The unit geometric normal in world space, not flipped toward the ray; zero on a miss.
    pub normals: Vec<[f32; 3]>,
}

/// Every crossing of some rays, ordered by ray, then by distance, instance, geometry and primitive.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AllHits {
    /// The index of each row's ray.
    pub rays: Vec<u64>,
    /// The rows.
    pub rows: Hits,
}

/// GPU buffers for a number of rows of [`Hits`].
struct HitBuffers([Buffer; 3]);

impl HitBuffers {
    fn new(scene: &Scene, rows: usize) -> Result<Self, Error> {
        let buffer = |row_bytes| scene.context().gpu().buffer("a ray's hits", rows as u64 * row_bytes as u64);
        Ok(Self([buffer(size_of::<Hit>())?, buffer(size_of::<HitIds>())?, buffer(size_of::<[f32; 3]>())?]))
    }

    fn outputs(&self) -> Outputs<'_> {
        let [hits, ids, normals] = self.0.each_ref().map(|buffer| Some(buffer.slice(..)));
        Outputs { hits, ids, normals }
    }

    async fn append_to(&self, scene: &Scene, rows: usize, hits: &mut Hits) -> Result<(), Error> {
        hits.hits.extend(scene.read::<Hit>(&self.0[0], rows).await?);
        hits.ids.extend(scene.read::<HitIds>(&self.0[1], rows).await?);
        hits.normals.extend(scene.read::<[f32; 3]>(&self.0[2], rows).await?);
        Ok(())
    }
}

impl Scene {
    /// The closest hit of each ray.
    pub async fn cast(&self, rays: &[Ray]) -> Result<Hits, Error> {
        self.cast_one_each(rays, |outputs| Query::Closest(outputs)).await
    }

    /// Some hit of each ray that has one. It promises only hit or miss, and is faster than [`Self::cast`].
    pub async fn cast_any(&self, rays: &[Ray]) -> Result<Hits, Error> {
        self.cast_one_each(rays, |outputs| Query::Any(outputs)).await
    }

    /// How many triangles each ray crosses. A crossing through a shared edge or vertex counts once.
    pub async fn count(&self, rays: &[Ray]) -> Result<Vec<u32>, Error> {
        let buffer = self.context().gpu().buffer("the counts", 4 * chunk_size(rays) as u64)?;
        let mut counts = Vec::with_capacity(rays.len());
        for chunk in chunks(rays) {
            self.submit(chunk, Query::Count(buffer.slice(..)))?;
            counts.extend(self.read::<u32>(&buffer, chunk.len()).await?);
        }
        Ok(counts)
    }

    /// Every crossing of each ray.
    pub async fn cast_all(&self, rays: &[Ray]) -> Result<AllHits, Error> {
        let counts = self.count(rays).await?;
        let mut all = AllHits::default();
        let mut first = 0;
        while first < rays.len() {
            // Take rays until their rows fill a chunk, and always at least one.
            let mut offsets = vec![0, counts[first]];
            for &count in counts[first + 1..].iter().take(RAYS_PER_DISPATCH as usize - 1) {
                match offsets[offsets.len() - 1].checked_add(count).filter(|&rows| rows <= RAYS_PER_DISPATCH) {
                    Some(rows) => offsets.push(rows),
                    None => break,
                }
            }
            let found = self.cast_into_rows(&rays[first..first + offsets.len() - 1], &offsets).await?;
            for &[start, end] in offsets.array_windows() {
                all.push_in_order(first as u64, &found, start as usize..end as usize);
                first += 1;
            }
        }
        Ok(all)
    }

    async fn cast_into_rows(&self, rays: &[Ray], offsets: &[u32]) -> Result<Hits, Error> {
        let rows = offsets[rays.len()] as usize;
        let buffers = HitBuffers::new(self, rows)?;
        let offsets = self.context().gpu().upload("the offsets", offsets)?;
        self.submit(rays, Query::All { offsets: offsets.slice(..), outputs: buffers.outputs() })?;
        let mut found = Hits::default();
        buffers.append_to(self, rows, &mut found).await?;
        Ok(found)
    }

    async fn cast_one_each(&self, rays: &[Ray], query: fn(Outputs<'_>) -> Query<'_>) -> Result<Hits, Error> {
        let buffers = HitBuffers::new(self, chunk_size(rays))?;
        let mut hits = Hits::default();
        for chunk in chunks(rays) {
            self.submit(chunk, query(buffers.outputs()))?;
            buffers.append_to(self, chunk.len(), &mut hits).await?;
        }
        Ok(hits)
    }

    fn submit(&self, rays: &[Ray], query: Query<'_>) -> Result<(), Error> {
        let gpu = self.context().gpu();
        let buffer = gpu.upload("the rays", rays)?;
        let rays_slice: BufferSlice<'_> = buffer.slice(..);
        let cast = Cast { rays: rays_slice, count: rays.len() as u32, cull_mask: 0xff, query };
        gpu.submit(|encoder| self.context().cast(encoder, self.tlas(), &cast))
    }

    async fn read<T: bytemuck::Pod>(&self, buffer: &Buffer, count: usize) -> Result<Vec<T>, Error> {
        Ok(self.context().gpu().read(buffer, ..(count * size_of::<T>()) as u64).await?)
    }
}

fn chunks(rays: &[Ray]) -> impl Iterator<Item = &[Ray]> {
    rays.chunks(RAYS_PER_DISPATCH as usize)
}

fn chunk_size(rays: &[Ray]) -> usize {
    rays.len().min(RAYS_PER_DISPATCH as usize)
}

impl AllHits {
    fn push_in_order(&mut self, ray: u64, found: &Hits, rows: std::ops::Range<usize>) {
        let ids = |row: usize| (found.ids[row].instance, found.ids[row].geometry, found.hits[row].primitive);
        let mut rows: Vec<_> = rows.collect();
        rows.sort_unstable_by(|&a, &b| {
            (found.hits[a].t + 0.0).total_cmp(&(found.hits[b].t + 0.0)).then(ids(a).cmp(&ids(b)))
        });
        for row in rows {
            self.rays.push(ray);
            self.rows.hits.push(found.hits[row]);
            self.rows.ids.push(found.ids[row]);
            self.rows.normals.push(found.normals[row]);
        }
    }
}
