"""The red/green task: which of two goals will a ball among walls touch first?"""
