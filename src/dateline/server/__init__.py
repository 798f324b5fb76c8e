"""The API, the widget and the newsroom, and the processes behind them."""
