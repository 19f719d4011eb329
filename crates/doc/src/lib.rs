//! Searchable HTML documentation.
