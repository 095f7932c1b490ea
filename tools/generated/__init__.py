"""The files of the checkout that are written from data."""
