"""A page on loopback that shows run folders. It only ever reads them."""
