"""The viewer: the Player and its sources, the window, the panel and the notebook's view.

Start with app.py, which is the loop. window/bindings.py says what each key and click does.
"""
