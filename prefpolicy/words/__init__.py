"""Read and compare sentences.

`tokens` cuts text into words, and `sentence` reads what they ask for and turn down. `meaning`
declares the two questions that other folders ask, and `engine` chooses who answers them: `lexical`
or `semantic`. `chat` picks corrections out of what people type.
"""
