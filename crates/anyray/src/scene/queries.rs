//! The questions that rays in host memory can ask of a scene.

use super::{
    AllHits, Columns, Hits, Rays, Scene,
    hits::{Column, zeroed},
    stream::Search,
};
use crate::Error;

impl Scene {
    /// The closest hit of each ray. A tie goes to the lowest instance, then geometry, then primitive.
    pub async fn cast(&self, rays: impl Into<Rays<'_>>) -> Result<Hits, Error> {
        self.one_hit_each(&rays.into(), Search::Closest).await
    }

    /// [`Self::cast`] for the chosen fields alone, into the caller's memory.
    pub async fn cast_into(&self, rays: impl Into<Rays<'_>>, columns: Columns<'_>) -> Result<(), Error> {
        self.stream(&rays.into(), Search::Closest, &mut columns.into_array()).await
    }

    /// Some hit of each ray that has one. It promises only hit or miss, and is faster than [`Self::cast`].
    pub async fn cast_any(&self, rays: impl Into<Rays<'_>>) -> Result<Hits, Error> {
        self.one_hit_each(&rays.into(), Search::Any).await
    }

    /// [`Self::cast_any`] for the chosen fields alone, into the caller's memory.
    pub async fn cast_any_into(&self, rays: impl Into<Rays<'_>>, columns: Columns<'_>) -> Result<(), Error> {
        self.stream(&rays.into(), Search::Any, &mut columns.into_array()).await
    }

    /// How many triangles each ray crosses. A crossing through a shared edge or vertex counts once.
    pub async fn count(&self, rays: impl Into<Rays<'_>>) -> Result<Vec<u32>, Error> {
        self.counts(&rays.into()).await
    }

    /// [`Self::count`] into the caller's memory.
    pub async fn count_into(&self, rays: impl Into<Rays<'_>>, counts: &mut [u32]) -> Result<(), Error> {
        self.stream(&rays.into(), Search::Count, &mut [Column::of(counts)]).await
    }

    /// Every crossing of each ray.
    pub async fn cast_all(&self, rays: impl Into<Rays<'_>>) -> Result<AllHits, Error> {
        self.crossings(&rays.into(), true).await
    }

    /// [`Self::cast_all`] with `uv` and `normal` left empty, which more than halves what crosses the bus.
    pub async fn cast_all_ids(&self, rays: impl Into<Rays<'_>>) -> Result<AllHits, Error> {
        self.crossings(&rays.into(), false).await
    }

    async fn crossings(&self, rays: &Rays<'_>, with_surface: bool) -> Result<AllHits, Error> {
        let starts = self.row_starts(rays).await?;
        let mut hits = Hits::zeroed(starts[rays.count])?;
        if !with_surface {
            (hits.uv, hits.normal) = (Vec::new(), Vec::new());
        }
        self.stream(rays, Search::All { starts: &starts }, &mut hits.columns().into_array()).await?;
        Ok(hits.sorted(&starts))
    }

    /// The number of crossings before each ray's, and after the last.
    pub(super) async fn row_starts(&self, rays: &Rays<'_>) -> Result<Vec<usize>, Error> {
        let add = |rows: &mut usize, count: u32| {
            *rows += count as usize;
            Some(*rows)
        };
        Ok([0].into_iter().chain(self.counts(rays).await?).scan(0, add).collect())
    }

    async fn counts(&self, rays: &Rays<'_>) -> Result<Vec<u32>, Error> {
        let mut counts = zeroed(rays.count)?;
        self.stream(rays, Search::Count, &mut [Column::of(&mut counts)]).await?;
        Ok(counts)
    }

    async fn one_hit_each(&self, rays: &Rays<'_>, search: Search<'_>) -> Result<Hits, Error> {
        let mut hits = Hits::zeroed(rays.count)?;
        self.stream(rays, search, &mut hits.columns().into_array()).await?;
        Ok(hits)
    }
}
