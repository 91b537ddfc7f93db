"""Two blocks of columns: kernel matrices in tiles, HSIC, its orders, and the adaptive views."""
